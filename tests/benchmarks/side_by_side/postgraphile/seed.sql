-- The same made-up tasks as `peer` in seeding.py: three fifths pending, a fifth in progress, a fifth completed.
create function private.uid(kind int, n int) returns uuid language sql immutable
return (lpad(kind::text, 8, '0') || '-0000-4000-8000-' || lpad(n::text, 12, '0'))::uuid;

insert into app.queues values (private.uid(2, 1), 'snap-intake'), (private.uid(2, 0), 'general-intake');
insert into app.tasks
select private.uid(1, n), 'Application review ' || n,
       'Review the application and verify household income for case ' || n,
       case when n <= :tasks * 0.6 then 'pending' when n <= :tasks * 0.8 then 'in_progress' else 'completed' end,
       case when n % 7 = 0 then 1 else 3 end, 'application_review',
       case when n % 2 = 1 then 'snap' else 'medicaid' end, n % 7 = 0,
       private.uid(2, n % 2), case when n > :tasks * 0.6 then private.uid(3, n % :workers) end,
       now() - n * interval '1 second', now(), now() + interval '30 days'
  from generate_series(1, :tasks) n;
vacuum analyze;
