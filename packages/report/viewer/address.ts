/** Browsers refuse a page that changes its URL too often, as a held arrow key would. In milliseconds. */
const PAUSE = 100;

/** What the URL's fragment says, such as `#function=gemm&bank=vgpr&at=412&holder=result`. */
export type State = Partial<Record<"function" | "bank" | "at" | "holder" | "value" | "view" | "sort", string>>;

export function linkTo(state: State): string {
  const entries = Object.entries(state).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(entries)}`;
}

/** Keeps the page's state in its URL, so that Back, reloading and a shared link all work. */
export class Address {
  private pending: State | undefined;
  private isPausing = false;

  /** @param show Called when the URL changes from outside. */
  constructor(show: () => void) {
    addEventListener("popstate", () => {
      this.pending = undefined;
      show();
    });
  }

  get state(): State {
    return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  }

  /** Records a move that Back undoes. */
  jump(state: State): void {
    this.flush();
    if (linkTo(state) !== location.hash) history.pushState(null, "", linkTo(state));
  }

  /** Records a small move, in place of the last one. */
  step(state: State): void {
    this.pending = state;
    if (this.isPausing) return;
    this.flush();
    this.isPausing = true;
    setTimeout(() => {
      this.isPausing = false;
      if (this.pending) this.step(this.pending);
    }, PAUSE);
  }

  private flush(): void {
    if (this.pending) history.replaceState(null, "", linkTo(this.pending));
    this.pending = undefined;
  }
}
