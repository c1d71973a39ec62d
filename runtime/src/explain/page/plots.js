"use strict";
// The pictures of a plan's tiles, and the roofline.

const HUES = [212, 28, 145, 330, 265, 55];

/** Each axis has a `title`, `ticks`, and the values `from` its left or bottom `to` its other end. */
function plot([width, height], horizontal, vertical, draw) {
  const [left, bottom, top, right] = [54, 38, 10, 28];
  const share = ({ from, to, log }, value) => (log ? Math.log(value / from) / Math.log(to / from) : (value - from) / (to - from));
  const x = (value) => left + width * share(horizontal, value);
  const y = (value) => top + height * (1 - share(vertical, value));
  const text = (attributes, label) => svg("text", { "text-anchor": "middle", ...attributes }, `${label}`);
  return svg("svg", { class: "plot", width: left + width + right, height: top + height + bottom },
    horizontal.ticks.map((tick) => [
      svg("line", { class: "grid", x1: x(tick), x2: x(tick), y1: top, y2: top + height }),
      text({ x: x(tick), y: top + height + 15 }, tick)]),
    vertical.ticks.map((tick) => [
      svg("line", { class: "grid", x1: left, x2: left + width, y1: y(tick), y2: y(tick) }),
      text({ x: left - 5, y: y(tick) + 4, "text-anchor": "end" }, tick)]),
    text({ x: left + width / 2, y: top + height + 32 }, horizontal.title),
    text({ transform: `translate(12,${top + height / 2}) rotate(-90)` }, vertical.title),
    draw(x, y));
}

/** From above, and against the order of the stages if the tiles lean. */
function tilePlots({ axes, tiles, time_steps }, threads) {
  const boxes = tiles.flatMap((tile) => tile.boxes.filter(Boolean));
  const dims = axes.map((title, dim) => {
    const [from, to] = [Math.min(...boxes.map((box) => box.lo[dim])), Math.max(...boxes.map((box) => box.hi[dim]))];
    const starts = (tile) => new Set(tile.boxes.filter(Boolean).map((box) => box.lo[dim]));
    const cuts = new Set(tiles.map((tile) => [...starts(tile)][0])).size;
    return { title, dim, from, to, ticks: [from, to], cuts, leans: tiles.some((tile) => Math.max(...starts(tile)) - Math.min(...starts(tile)) > (to - from) / 300) };
  });
  const lanes = new Map(tiles.map((tile) => [tile.phase, tile.lane + 1]));
  const shape = (tile, points) => {
    const thread = Math.floor(tile.lane / Math.ceil(lanes.get(tile.phase) / threads));
    const colour = `hsl(${HUES[thread % HUES.length]} 65% ${tile.phase % 2 ? 80 : 56}%)`;
    return svg("polygon", { class: "tile", points: points.join(" "), fill: colour },
      svg("title", {}, `phase ${tile.phase}, lane ${tile.lane}, thread ${thread}`));
  };
  const byUse = [...dims].sort((a, b) => b.cuts - a.cuts || b.to - b.from - (a.to - a.from));
  const [down, across] = byUse.slice(0, 2).sort((a, b) => a.dim - b.dim);
  const samples = tiles[0].boxes.length;
  const area = (sample) => tiles.reduce((sum, { boxes: { [sample]: box } }) => sum + (box ? box.hi[down.dim] - box.lo[down.dim] : 0), 0);
  // Halfway through a time tile its seams show. Otherwise the widest stage does.
  const shown = time_steps > 1 ? samples >> 1 : tiles[0].boxes.reduce((best, _, sample) => (area(sample) > area(best) ? sample : best), 0);
  const title = down.to - down.from > 1 ? down.title : "";
  const above = plot([280, 240], across, { title, ticks: title ? down.ticks : [], from: down.to, to: down.from }, (x, y) =>
    tiles.map((tile) => {
      const box = tile.boxes[shown];
      const corner = (a, b) => [x(box[a][across.dim]), y(box[b][down.dim])];
      return box && shape(tile, [corner("lo", "lo"), corner("hi", "lo"), corner("hi", "hi"), corner("lo", "hi")]);
    }));
  const side = byUse.find((dim) => dim.leans && dim.cuts > 1);
  if (!side) return [above];
  // The tiles that a line along that axis passes through.
  const isMet = (box) => box && dims.every((own) => {
    const place = own.from + Math.floor(0.4 * (own.to - own.from));
    return own === side || (box.lo[own.dim] <= place && place < box.hi[own.dim]);
  });
  const order = { title: time_steps > 1 ? `${time_steps} time steps →` : "stages →", from: 0, to: samples, ticks: [] };
  return [above, plot([280, 240], side, order, (x, y) => tiles.map((tile) => {
    const edge = (end) => tile.boxes.flatMap((box, sample) => (isMet(box) ? [0, 1].map((up) => [x(box[end][side.dim]), y(sample + up)]) : []));
    return edge("lo").length > 0 && shape(tile, [...edge("lo"), ...edge("hi").reverse()]);
  }))];
}

/** `points` are rows of the profile. That of the whole program has no node. */
function roofline({ bytes_per_second, operations_per_second }, points, follow) {
  const [memory, peak] = [bytes_per_second / 1e9, operations_per_second / 1e9];
  const [intensity, rate] = [(row) => row.operations / row.bytes, (row) => row.operations / row.seconds / 1e9];
  const decades = (title, values) => {
    const [low, high] = [Math.floor(Math.log10(Math.min(...values) / 1.2)), Math.ceil(Math.log10(Math.max(...values) * 1.2))];
    const ticks = Array.from({ length: high - low + 1 }, (_, step) => Number(`1e${low + step}`));
    return { title, log: true, from: ticks[0], to: ticks.at(-1), ticks };
  };
  const horizontal = decades("operations for each byte", [peak / memory / 4, (peak / memory) * 4, ...points.map(intensity)]);
  const vertical = decades("billion operations a second", [peak, peak / 10, ...points.map(rate)]);
  const longest = Math.max(...points.map((row) => row.seconds));
  return plot([560, 250], horizontal, vertical, (x, y) => {
    const start = Math.max(horizontal.from, vertical.from / memory);
    const roof = [[x(start), y(start * memory)], [x(peak / memory), y(peak)], [x(horizontal.to), y(peak)]];
    const slope = (Math.atan2(roof[1][1] - roof[0][1], roof[1][0] - roof[0][0]) * 180) / Math.PI;
    const dot = (row) => svg("circle",
      { class: row.node == null ? "whole" : null, cx: x(intensity(row)), cy: y(rate(row)), r: 3 + 7 * Math.sqrt(row.seconds / longest), onclick: () => follow(row) },
      svg("title", {}, `${row.name}: ${figure(rate(row))} billion a second, ${figure(intensity(row))} for each byte`));
    return [
      svg("polyline", { class: "roof", points: roof.join(" ") }),
      svg("text", { class: "named", x: 24, y: -7, transform: `translate(${roof[0]}) rotate(${slope})` }, `memory, ${figure(memory)} GB/s`),
      svg("text", { class: "named", x: roof[2][0], y: roof[2][1] - 6, "text-anchor": "end" }, `arithmetic, ${figure(peak)}`),
      points.map(dot)];
  });
}
