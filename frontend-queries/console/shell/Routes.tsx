import { Route, Switch } from "wouter";
import { ApprovalsPage } from "../approvals/ApprovalsPage";
import { EscalatedPage, InboxPage, PersonPage, ReviewPage } from "../lists/pages";
import { QueuePage } from "../lists/QueuePage";
import { SearchPage } from "../lists/SearchPage";
import { ReportsPage } from "../reports/ReportsPage";
import { TaskPage } from "../task/TaskPage";
import { TeamPage } from "../team/TeamPage";

/** An id may hold any character. The router would decode only some of them. */
const idInPath = () => decodeURIComponent(location.pathname.split("/").slice(2).join("/"));

// The server lists the same paths, in pages.py.
export function Routes() {
  return (
    <Switch>
      <Route path="/approvals" component={ApprovalsPage} />
      <Route path="/escalated" component={EscalatedPage} />
      <Route path="/queues/*">{() => <QueuePage queueId={idInPath()} />}</Route>
      <Route path="/reports" component={ReportsPage} />
      <Route path="/review" component={ReviewPage} />
      <Route path="/search" component={SearchPage} />
      <Route path="/tasks/*">{() => <TaskPage id={idInPath()} />}</Route>
      <Route path="/team" component={TeamPage} />
      <Route path="/team/*">{() => <PersonPage userId={idInPath()} />}</Route>
      <Route component={InboxPage} />
    </Switch>
  );
}
