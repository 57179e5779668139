/** Browsers refuse a page that changes its URL too often, as a held arrow key would. In milliseconds. */
const PAUSE = 100;
/** Marks the entries of the history that the page wrote, as opposed to a URL that the user gave. */
const OWN = "ssara";

/** Where the user is, such as `#function=gemm&bank=vgpr&at=412&holder=result`. An empty function is the overview. */
export type State = Partial<Record<"function" | "bank" | "at" | "holder" | "value" | "event" | "view", string>>;
/** How the user likes the page. It goes with every place, and Back does not undo it. */
export type Settings = Partial<Record<"theme" | "sort" | "hide" | "order", string>>;

function fragment(): State & Settings {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** Keeps the page's state in its URL, so that Back, reloading and a shared link all work. */
export class Address {
  settings: Settings = {};
  private pending: State | undefined;
  private isPausing = false;

  /** @param show Called when the URL changes from outside. */
  constructor(show: () => void) {
    this.adoptSettings();
    addEventListener("popstate", ({ state }) => {
      this.pending = undefined;
      if (state === OWN) this.set({});
      else this.adoptSettings();
      show();
    });
  }

  get state(): State {
    return this.pending ?? fragment();
  }

  linkTo(state: State): string {
    const entries = Object.entries({ ...state, ...this.settings }).filter(([, value]) => value !== undefined);
    return `#${new URLSearchParams(entries)}`;
  }

  set(change: Settings): void {
    this.settings = { ...this.settings, ...change };
    this.pending = this.state;
    this.flush();
  }

  /** Records a move that Back undoes. */
  jump(state: State): void {
    this.flush();
    if (this.linkTo(state) !== location.hash) history.pushState(OWN, "", this.linkTo(state));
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

  private adoptSettings(): void {
    const { theme, sort, hide, order } = fragment();
    this.set({ theme, sort, hide, order });
  }

  private flush(): void {
    if (this.pending) history.replaceState(OWN, "", this.linkTo(this.pending));
    this.pending = undefined;
  }
}
