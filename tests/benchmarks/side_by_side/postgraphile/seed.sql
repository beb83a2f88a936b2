-- The same made-up tasks as rig/caseload.py: of every five, three pending, one in progress and one completed.
create function private.uid(kind int, n int) returns uuid language sql immutable
return (lpad(kind::text, 8, '0') || '-0000-4000-8000-' || lpad(n::text, 12, '0'))::uuid;

insert into app.queues values (private.uid(2, 0), 'snap-intake'), (private.uid(2, 1), 'general-intake');
insert into app.tasks
select private.uid(1, n), 'Application review ' || n,
       'Review the application and verify household income for case ' || n,
       case n % 5 when 3 then 'in_progress' when 4 then 'completed' else 'pending' end,
       case when n % 7 = 0 then 1 else 3 end, 'application_review',
       case when n % 2 = 0 then 'snap' else 'medicaid' end, n % 7 = 0,
       private.uid(2, n % 2), case when n % 5 >= 3 then private.uid(3, n / 5 % :workers) end,
       now() - (:tasks - n) * interval '1 second', now(), now() + interval '30 days'
  from generate_series(0, :tasks - 1) n;
vacuum analyze;
