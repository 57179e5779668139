import { withRoom, zeros } from "@ssara/mir-ir/internal";

export const SOURCE = 0;
export const SINK = 1;
const NONE = -1;
const FIRST_EDGES = 128;

/** A minimum cut between {@link SOURCE} and {@link SINK}, by Dinic's algorithm. One object serves many graphs in turn. */
export class MinCut {
  /** By edge. An edge's reverse is its neighbour. */
  private targets = zeros(0);
  private nextEdges = zeros(0);
  private rooms = new Float64Array(0);
  private edgeCount = 0;
  /** By node. */
  private firstEdges = zeros(0);
  private cursors = zeros(0);
  private levels = zeros(0);
  private queue = zeros(0);
  private nodeCount = 0;

  /** Starts a graph of so many nodes, which count the source and the sink. */
  reset(nodeCount: number): void {
    if (nodeCount > this.levels.length)
      [this.firstEdges, this.cursors, this.levels, this.queue] = [0, 0, 0, 0].map(() => zeros(2 * nodeCount));
    this.firstEdges.fill(NONE, 0, nodeCount);
    this.nodeCount = nodeCount;
    this.edgeCount = 0;
  }

  /** It costs `cost` if `from` is on the source's side and `to` is not. */
  connect(from: number, to: number, cost: number): void {
    if (this.edgeCount + 2 > this.rooms.length) this.grow();
    this.addEdge(from, to, cost);
    this.addEdge(to, from, 0);
  }

  /** The cost of the cheapest cut. Every path from the source to the sink must have an edge of finite cost. */
  solve(): number {
    let flow = 0;
    while (this.findLevels()) flow += this.saturate();
    return flow;
  }

  /** After {@link MinCut.solve}. Of equal cuts, it is the one nearest to the source. */
  isWithSource(node: number): boolean {
    return this.levels[node] !== NONE;
  }

  private grow(): void {
    const { rooms } = this;
    this.targets = withRoom(this.targets, this.edgeCount + FIRST_EDGES);
    this.nextEdges = withRoom(this.nextEdges, this.edgeCount + FIRST_EDGES);
    this.rooms = new Float64Array(this.targets.length);
    this.rooms.set(rooms);
  }

  private addEdge(from: number, to: number, room: number): void {
    const edge = this.edgeCount++;
    this.targets[edge] = to;
    this.rooms[edge] = room;
    this.nextEdges[edge] = this.firstEdges[from];
    this.firstEdges[from] = edge;
  }

  /** Numbers the nodes by their distance from the source, and tells whether the sink is reached. */
  private findLevels(): boolean {
    const { levels, queue, cursors, targets, rooms, nextEdges, firstEdges } = this;
    levels.fill(NONE, 0, this.nodeCount);
    levels[SOURCE] = 0;
    queue[0] = SOURCE;
    cursors[SOURCE] = firstEdges[SOURCE];
    for (let at = 0, end = 1; at < end; at++) {
      const node = queue[at];
      for (let edge = firstEdges[node]; edge !== NONE; edge = nextEdges[edge]) {
        const next = targets[edge];
        if (rooms[edge] === 0 || levels[next] !== NONE) continue;
        levels[next] = levels[node] + 1;
        cursors[next] = firstEdges[next];
        if (next !== SINK) queue[end++] = next;
      }
    }
    return levels[SINK] !== NONE;
  }

  /** Fills paths that rise one level at each step, until none is left. The last step, to the sink, may be from any level. */
  private saturate(): number {
    const { levels, cursors, targets, rooms, nextEdges, queue: path } = this;
    let flow = 0;
    for (let node = SOURCE, depth = 0; ; ) {
      if (node === SINK) {
        let least = Infinity;
        for (let at = 0; at < depth; at++) least = Math.min(least, rooms[path[at]]);
        for (let at = depth - 1; at >= 0; at--) {
          rooms[path[at]] -= least;
          rooms[path[at] ^ 1] += least;
          if (rooms[path[at]] === 0) depth = at;
        }
        flow += least;
        node = targets[path[depth] ^ 1];
      }
      let edge = cursors[node];
      while (
        edge !== NONE &&
        (rooms[edge] === 0 || (targets[edge] !== SINK && levels[targets[edge]] !== levels[node] + 1))
      )
        edge = nextEdges[edge];
      cursors[node] = edge;
      if (edge !== NONE) {
        path[depth++] = edge;
        node = targets[edge];
      } else if (depth === 0) return flow;
      else {
        node = targets[path[--depth] ^ 1];
        cursors[node] = nextEdges[cursors[node]];
      }
    }
  }
}
