import { Component, type ReactNode } from "react";
import { Empty } from "../ui/states";
import { messageOf } from "../words";

/** Keeps the rest of the console usable if one page cannot be drawn. */
export class Guard extends Component<{ children: ReactNode }> {
  state: { problem?: string } = {};

  static getDerivedStateFromError = (error: unknown) => ({ problem: messageOf(error) });

  render() {
    if (this.state.problem === undefined) return this.props.children;
    return (
      <div className="page" role="alert">
        <Empty title="This page could not be shown">{this.state.problem}</Empty>
      </div>
    );
  }
}
