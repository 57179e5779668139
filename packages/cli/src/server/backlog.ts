// A new worker holds its memory for minutes, and is slow for its first seconds. So one is started only when waiting for
// the others has already lost as much time as it would.

/** About what a new worker loses to a warm one before it catches up. */
const START_MILLISECONDS = 500;
/** With fewer jobs than this waiting on average, another worker would mostly be idle. */
const TOLERATED_JOBS = 0.5;

/** The time that jobs have lately lost in the queue. */
export class Backlog {
  private lostMilliseconds = 0;
  private waiting = 0;
  private since = 0;

  /**
   * Notes how many jobs wait from now on, and returns how many workers to start for them.
   *
   * @param room How many more workers there may be.
   */
  note(now: number, waiting: number, room: number): number {
    const lost = Math.max(0, this.lostMilliseconds + (this.waiting - TOLERATED_JOBS) * (now - this.since));
    const wanted = Math.min(Math.floor(lost / START_MILLISECONDS), waiting, room);
    this.lostMilliseconds = Math.min(lost - wanted * START_MILLISECONDS, START_MILLISECONDS);
    this.waiting = waiting - wanted;
    this.since = now;
    return wanted;
  }
}
