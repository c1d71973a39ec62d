"use strict";
// The dataflow graph. An inlined call is one box until it is opened, and dagre lays out whatever is in sight.

/** Calls start out open as long as that leaves no more boxes than this. */
const MOST_BOXES = 32;
const LEAST_LEGIBLE_ZOOM = 0.68;
const [CHARACTER, ROW, MOST_ROWS] = [7.3, 16, 6];

const isArray = (node) => node.kind === "array" || node.kind === "temporary";
const shortened = (text, most = 30) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

class Graph {
  constructor(region, stage) {
    Object.assign(this, { region, stage, ...region[stage], open: new Set(), zoom: null, query: "", visited: -1 });
    // For each node the calls around it, the outermost first. A temporary is within those that hold all its uses.
    const path = (call) => (call == null ? [] : [...path(region.calls[call].parent), call]);
    this.paths = this.nodes.map((node) => (node.kind === "temporary" ? null : path(node.call)));
    [this.writers, this.readers] = [this.nodes.map(() => []), this.nodes.map(() => [])];
    for (const [from, to] of this.edges) {
      const [array, step] = isArray(this.nodes[from]) ? [from, to] : [to, from];
      this.paths[array] = (this.paths[array] ?? this.paths[step]).filter((call) => this.paths[step].includes(call));
      (array === to ? this.writers : this.readers)[array].push(step);
    }
    for (const depth of [0, 1, 2, 3]) {
      const before = new Set(this.open);
      this.paths.forEach((calls) => depth < calls.length && this.open.add(calls[depth]));
      if (this.gather()[0].size > MOST_BOXES) this.open = before;
    }
  }

  isInput(number) {
    return this.nodes[number].kind === "array" && !this.writers[number].length;
  }

  /** The name of the box that shows a node: its own, or that of a closed call. */
  boxOf(number) {
    const closed = this.paths[number].find((call) => !this.open.has(call));
    return closed == null ? `n${number}` : `c${closed}`;
  }

  /** The nodes that come from a line, or from a call on it. */
  nodesAt(place) {
    const isOwn = (node, number) =>
      node.lines?.some((line) => isAt(line, place)) || this.paths[number].some((call) => isAt(this.region.calls[call].at, place));
    return this.nodes.flatMap((node, number) => (!isArray(node) && isOwn(node, number) ? [number] : []));
  }

  /** The class of a box, and its lines of text. */
  labels(name, members) {
    const node = this.nodes[members[0]];
    if (name.startsWith("c")) {
      const call = this.region.calls[name.slice(1)];
      const steps = members.filter((number) => !isArray(this.nodes[number])).length;
      return ["call", `▸ ${shortened(call.name)}`, `${placeName(call.at)} · ${counted(steps, "step")}`];
    }
    if (isArray(node)) {
      const names = [...new Set(members.map((number) => this.nodes[number].name))];
      const rows = names.join(", ").match(/\S.{0,21}(?:,|$)|\S+/g).map((row) => shortened(row));
      return [node.kind, ...(rows.length > MOST_ROWS ? [...rows.slice(0, MOST_ROWS - 1), "…"] : rows)];
    }
    if (node.kind === "swap") return ["step", `swap ${shortened(node.name)}`];
    const pieces = node.steps.length > 1 ? ` · ${node.steps.length} pieces` : "";
    const title = `${node.repeats ? "↻ " : ""}${shortened(node.name, 36)}${node.kind === "map" ? " = …" : ""}`;
    return ["step", title, placeName(node.lines[0]) + pieces];
  }

  /** Arrays that run between the same boxes share one. Each reader has its own for its inputs, to keep arrows short. */
  gather() {
    const members = new Map();
    const add = (name, number) => (members.set(name, (members.get(name) ?? new Set()).add(number)), name);
    const ends = (steps) => [...new Set(steps.map((step) => this.boxOf(step)))].sort();
    const place = (number, other) => {
      const name = this.boxOf(number);
      if (!isArray(this.nodes[number]) || name.startsWith("c")) return add(name, number);
      if (this.isInput(number)) return add(`i${this.boxOf(other)}`, number);
      return add(`a ${this.nodes[number].kind} ${ends(this.writers[number])} ${ends(this.readers[number])}`, number);
    };
    const arrows = this.edges.map(([from, to]) => [place(from, to), place(to, from)]);
    return [members, arrows.filter(([from, to]) => from !== to)];
  }

  layOut() {
    const layout = new dagre.graphlib.Graph({ compound: true });
    layout.setGraph({ nodesep: 14, edgesep: 8, ranksep: this.open.size ? 36 : 28, marginx: 16, marginy: 20 });
    const [members, arrows] = this.gather();
    this.members = members;
    for (const [name, [...own]] of members) {
      const [kind, ...labels] = this.labels(name, own);
      const width = 18 + CHARACTER * Math.max(...labels.map((label) => label.length));
      layout.setNode(name, { kind, labels, width, height: 7 + ROW * labels.length });
      const reader = name.replace(/^i/, "");
      const calls = this.paths[[...members.get(reader)][0]];
      const frames = reader.startsWith("c") ? calls.slice(0, calls.indexOf(Number(reader.slice(1)))) : calls;
      frames.reduceRight((inner, call) => {
        layout.setNode(`f${call}`, { call });
        layout.setParent(inner, `f${call}`);
        return `f${call}`;
      }, name);
    }
    arrows.forEach(([from, to]) => layout.setEdge(from, to, {}));
    dagre.layout(layout);
    return layout;
  }

  draw() {
    const layout = this.layOut();
    const corner = ({ x, y, width, height }) => ({ transform: `translate(${x - width / 2},${y - height / 2})` });
    const frame = (box) => svg("g", { class: "frame", ...corner(box) },
      svg("rect", { width: box.width, height: box.height, rx: 8 }),
      svg("text", { x: 7, y: 13, onclick: () => this.toggle(box.call) }, `▾ ${this.region.calls[box.call].name}`));
    const shape = (name, box) => svg("g", { class: `node ${box.kind}`, ...corner(box), onclick: () => this.click(name) },
      svg("rect", { width: box.width, height: box.height, rx: isArray(box) ? 11 : 4 }),
      svg("title", {}, isArray(box) && [...this.members.get(name)].map((number) => this.nodes[number].name).join(", ")),
      box.labels.map((label, row) => svg("text", { x: 9, y: ROW * (row + 1) }, label)));
    const curve = ([first, ...rest]) => {
      const bends = rest.slice(0, -1).map((point, number) => {
        const [next, share] = [rest[number + 1], number + 2 === rest.length ? 1 : 0.5];
        return `Q${point.x},${point.y} ${point.x + share * (next.x - point.x)},${point.y + share * (next.y - point.y)}`;
      });
      return `M${first.x},${first.y} ${bends.join(" ") || `L${rest[0].x},${rest[0].y}`}`;
    };
    this.boxes = new Map([...this.members.keys()].map((name) => [name, shape(name, layout.node(name))]));
    this.arrows = layout.edges().map((edge) =>
      [edge, svg("path", { class: "edge", d: curve(layout.edge(edge).points), "marker-end": "url(#arrow)" })]);
    this.size = { width: 0, height: 0, ...(this.nodes.length ? layout.graph() : {}) };
    const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, markerUnits: "userSpaceOnUse", orient: "auto" };
    this.picture = svg("svg", { viewBox: `0 0 ${this.size.width} ${this.size.height}` },
      svg("marker", arrow, svg("path", { d: "M0,0 8,4 0,8z", fill: "#7c8798" })),
      layout.nodes().filter((name) => name.startsWith("f")).map((name) => frame(layout.node(name))),
      this.arrows.map(([, path]) => path), [...this.boxes.values()]);
    this.canvas.replaceChildren(this.picture);
    this.scale(this.zoom ?? Math.max(LEAST_LEGIBLE_ZOOM, Math.min(1, this.fitting(true))));
    this.mark();
  }

  fitting(widthOnly) {
    const { clientWidth, clientHeight } = this.canvas;
    return Math.min((clientWidth - 20) / this.size.width, widthOnly ? Infinity : (clientHeight - 4) / this.size.height);
  }

  /** Keeps what is in the middle of the canvas there. */
  scale(zoom) {
    const { canvas } = this;
    const [x, y] = [canvas.scrollLeft + canvas.clientWidth / 2, canvas.scrollTop + canvas.clientHeight / 2];
    const [old, isFirst] = [this.zoom, this.zoom == null];
    this.zoom = Math.min(3, Math.max(0.01, zoom));
    fill(this.picture, { width: this.size.width * this.zoom, height: this.size.height * this.zoom }, []);
    if (isFirst) canvas.scrollTo((canvas.scrollWidth - canvas.clientWidth) / 2, 0);
    else canvas.scrollTo((x * this.zoom) / old - canvas.clientWidth / 2, (y * this.zoom) / old - canvas.clientHeight / 2);
  }

  /** Opens the calls around a node, and scrolls to it. */
  reveal(number) {
    const closed = this.paths[number].filter((call) => !this.open.has(call));
    closed.forEach((call) => this.open.add(call));
    if (closed.length) this.draw();
    this.boxes.get([...this.members].find(([, members]) => members.has(number))[0]).scrollIntoView({ block: "center", inline: "center" });
  }

  toggle(call) {
    if (!this.open.delete(call)) this.open.add(call);
    this.draw();
    const inside = this.paths.findIndex((calls) => calls.includes(call));
    this.boxes.get(this.boxOf(inside)).scrollIntoView({ block: "center", inline: "center" });
  }

  click(name) {
    if (name.startsWith("c")) this.toggle(Number(name.slice(1)));
    else chooseNode([...this.members.get((this.clicked = name))][0]);
  }

  found() {
    const query = this.query.toLowerCase();
    const words = (node, number) => [node.name, node.lines ? node.lines.slice(0, 1).map(placeName) : [], this.paths[number].map((call) => this.region.calls[call].name)];
    const matches = (node, number) => query && words(node, number).flat().some((word) => word.toLowerCase().includes(query));
    return this.nodes.flatMap((node, number) => (matches(node, number) ? [number] : []));
  }

  mark() {
    const [chosen, found] = [chosenNodes(), this.found()];
    for (const [name, numbers] of Object.entries({ chosen, found })) {
      const wanted = new Set(numbers);
      this.boxes.forEach((box, own) => box.classList.toggle(name, [...this.members.get(own)].some((number) => wanted.has(number))));
    }
    const isChosen = (name) => this.boxes.get(name).classList.contains("chosen");
    this.arrows.forEach(([{ v, w }, path]) => path.classList.toggle("chosen", isChosen(v) || isChosen(w)));
    this.count.textContent = this.query ? `${found.length} found` : "";
    this.detail.replaceChildren(...(chosen.length ? this.describe(chosen[0]) : [note("Click a line or a box. A green box opens a call; drag to pan, and Ctrl-scroll to zoom.")]));
  }

  describe(number) {
    const node = this.nodes[number];
    if (isArray(node)) {
      const fate = (member) => {
        const [{ name, kind }, writes] = [this.nodes[member], this.writers[member].flatMap((writer) => this.nodes[writer].lines)];
        const own = this.region.temporaries.find((own) => own.name === name && writes.some((place) => isAt(place, own.at)));
        return html("div", {}, html("b", {}, name), ": ", own?.fate ?? (kind === "array" ? "outlives the region" : "a value that a loop carries"));
      };
      return [...(this.members.get(this.clicked) ?? [number])].map(fate);
    }
    const row = this.stage === "after" && view.program.profile.find((row) => row.node === number && view.program.regions[row.region] === this.region);
    const time = row ? `; ${figure(1e3 * row.seconds)} ms, or ${figure((100 * row.seconds) / view.program.total.seconds)}% of the program` : "";
    return [html("div", {}, html("b", {}, node.name), " from ", placeLinks(node.lines, 3), time), html("pre", {}, node.text)];
  }

  /** Fills the panel. */
  show(panel) {
    const search = html("input", { type: "search", placeholder: "Search", "aria-label": "Search", value: this.query,
      oninput: () => ((this.query = search.value), (this.visited = -1), this.visitNext()),
      onkeydown: (event) => event.key === "Enter" && this.visitNext() });
    const openAll = (calls) => () => ((this.open = new Set(calls)), (this.zoom = null), this.draw());
    const stage = (text, name) => button(text, () => show({ stage: name, node: null }), name === this.stage);
    [this.count, this.detail] = [html("span", { class: "note", id: "found" }), html("div", { id: "detail" })];
    this.canvas = html("div", { id: "canvas",
      onpointermove: (event) => event.buttons === 1 && this.canvas.scrollBy(-event.movementX, -event.movementY),
      onwheel: (event) => event.ctrlKey && (event.preventDefault(), this.scale(this.zoom * Math.exp(-event.deltaY / 500))) });
    const hasCalls = this.paths.some((calls) => calls.length);
    panel.replaceChildren(html("div", { class: "tools" },
      stage("As written", "before"), stage("Simplified", "after"),
      button("−", () => this.scale(this.zoom / 1.3)), button("+", () => this.scale(this.zoom * 1.3)),
      button("Fit", () => this.scale(Math.min(1, this.fitting(false)))),
      hasCalls && [button("Open calls", openAll(this.paths.flat())), button("Close calls", openAll([]))],
      search, this.count), this.canvas, this.detail);
    this.zoom = null;
    this.draw();
  }

  visitNext() {
    const found = this.found();
    if (found.length) this.reveal(found[++this.visited % found.length]);
    this.mark();
  }
}
