import { PassThrough } from "node:stream";
import { expect, it } from "vitest";
import { Backlog } from "./backlog.js";
import { encodeFrame, Kind, onFrames } from "./frames.js";
import { Warming } from "./warming.js";

it("frames arrive whole, however the stream is cut", () => {
  const contents = ["", "one", "x".repeat(300), "", "é"];
  const bytes = Buffer.concat(contents.map((content) => encodeFrame(Kind.Reply, content)));
  for (const size of [1, 2, 5, 7, 64, bytes.length]) {
    const stream = new PassThrough();
    const received = [];
    onFrames(stream, ({ content }) => received.push(content.toString()));
    for (let at = 0; at < bytes.length; at += size) stream.emit("data", bytes.subarray(at, at + size));
    expect(received).toEqual(contents);
  }
});

it("warming gives each worker the recent work a few times, without what took long", () => {
  const warming = new Warming();
  const rehearsals = () => {
    const given = [];
    const worker = {
      run: ({ kind, content }, settle) => settle(given.push([kind, content.at(-1), content.length - 1])),
    };
    while (warming.rehearse(worker, () => undefined));
    return given;
  };
  expect(rehearsals()).toEqual([]);
  const sent = (bytes, milliseconds) =>
    warming.remember({ kind: Kind.Function, content: Buffer.alloc(bytes) }, milliseconds);
  sent(4 << 20, 10);
  sent(7, 10);
  sent(9, 60_000);
  for (const given of [rehearsals(), rehearsals()])
    expect(given).toEqual(Array(8).fill([Kind.Rehearsal, Kind.Function, 7]));
});

it("warming passes over a worker that has worked for long", () => {
  const warming = new Warming();
  warming.remember({ kind: Kind.Function, content: Buffer.alloc(1) }, 10);
  const isGivenWork = (experience) => warming.rehearse({ experience, run: () => undefined }, () => undefined);
  expect([isGivenWork(100), isGivenWork(60_000)]).toEqual([true, false]);
});

it.each([
  ["a job that waits a third of the time", (tick) => Number(tick % 3 === 0), 8, 0],
  ["a job that waits all the time", () => 1, 8, 1],
  ["many jobs", () => 6, 8, 6],
  ["more jobs than there may be workers", () => 60, 8, 8],
])("in ten seconds, the backlog of %s starts workers", (_, waitingAt, room, expected) => {
  const backlog = new Backlog();
  let started = 0;
  for (let tick = 0; tick < 100; tick++)
    started += backlog.note(100 * tick, Math.max(0, waitingAt(tick) - started), room - started);
  expect(started).toBe(expected);
});
