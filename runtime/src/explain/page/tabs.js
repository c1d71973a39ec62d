"use strict";
// What each tab shows, other than the graph.

function passesTab({ passes }) {
  const row = ({ name, purpose, counts, lines }) => [
    counts.length || lines.length ? null : "idle",
    [html("b", {}, name), html("br"), purpose],
    counts.length ? counts.map((count) => html("div", { class: "count" }, count)) : lines.length ? "rewrote values" : "nothing",
    placeLinks(lines, 2)];
  return table(["Pass", "What it did", "Lines changed"], passes.map(row));
}

function temporariesTab({ temporaries, calls }) {
  if (!temporaries.length) return note("This region has no temporary arrays.");
  const row = ({ name, at, call, fate, kept }) => [
    null, html("b", {}, name), [placeLinks([at]), call != null && html("div", { class: "note" }, "via ", placeName(calls[call].at))], fate, kept];
  return table(["Array", "Written at", "Fate", "Not recomputed, because"], temporaries.map(row));
}

function planTab({ plan }) {
  if (!plan) return note("This region has no plan, since it has not run as kernels on the CPU.");
  const tiling = (own) => [html("h3", {}, own.summary), html("div", { class: "plots" }, tilePlots(own, plan.threads))];
  return [
    html("p", {}, `The largest call: ${plan.summary}.`),
    plan.tilings.map(tiling),
    plan.tilings.length > 0 && note("A colour is a thread. Pale tiles run after a barrier. A stage is one run of a kernel."),
  ];
}

function profileTab() {
  const { total, profile } = view.program;
  const follow = (row) => row.node != null && show({ region: view.program.regions[row.region], stage: "after", tab: "Graph", node: row.node, line: null });
  const row = (own) => {
    const rate = own.bytes > 0 && own.seconds > 0 ? own.bytes / own.seconds : null;
    return [own === total ? "total" : null, own.node == null ? own.name : link(shortened(own.name, 56), () => follow(own)),
      `${own.calls}`, figure(1e3 * own.seconds), `${((100 * own.seconds) / total.seconds).toFixed(1)}%`,
      rate && figure(own.bytes / 1e6), rate && figure(rate / 1e9), rate && `${((100 * rate) / model.machine.bytes_per_second).toFixed(0)}%`];
  };
  const isPlotted = (own) => own.bytes > 0 && own.operations > 0 && own.seconds > 0.005 * total.seconds;
  const points = [total, ...profile].filter(isPlotted);
  return [
    points.length > 0 && [
      html("h3", {}, `Roofline, on ${counted(model.machine.threads, "thread")}`),
      roofline(model.machine, points, follow),
      note("Red is the whole program, and blue a kernel. One that touches only windows moves no bytes, and is left out. Arrays that fit a cache can pass the memory's roof.")],
    table(["", "#calls", "#ms", "#share", "#MB", "#GB/s", "#of memory"], [total, ...[...profile].sort((a, b) => b.seconds - a.seconds)].map(row)),
  ];
}

/** A macro's output is one run of tokens, so this gives each statement a line. */
function indented(code) {
  const spaces = [[/\s+/g, " "], [/ ?(::|\.) ?/g, "$1"], [/(::|[A-Z]\w*|fn \w+) ?< ?/g, "$1<"], [/ ([,;:]|>(?![=>]))/g, "$1"], [/(\w|\w>) ([([])/g, "$1$2"], [/([(:,=] ?[-&*!]) /g, "$1"]];
  const tight = spaces.reduce((text, [loose, close]) => text.replace(loose, close), code);
  let [depth, line] = [0, ""];
  const [lines, brackets] = [[], []];
  const end = () => {
    if (line.trim()) lines.push("    ".repeat(depth) + line.trim());
    line = "";
  };
  for (const token of tight.match(/"(?:[^"\\]|\\.)*"|\{[^{};]{0,80}\}(?=[;,)])|\}[;,)]*|[^]/g)) {
    if (token.startsWith("}")) (end(), depth--);
    line += token;
    for (const sign of token.startsWith('"') ? "" : token) {
      if ("([{".includes(sign)) brackets.push(sign);
      if (")]}".includes(sign)) brackets.pop();
    }
    if (token === "{") (end(), depth++);
    else if (token.startsWith("}") || (token === ";" && brackets.at(-1) !== "[")) end();
  }
  end();
  return lines.join("\n");
}

/** The text is made when it is first opened, since a large program has megabytes of it. */
function folded(title, isOpen, text) {
  const code = html("pre", {}, isOpen && text());
  return html("details", { open: isOpen ? "" : null, ontoggle: () => (code.textContent ||= text()) }, html("summary", {}, title), code);
}

function rustTab(region) {
  const chosen = view.stage === "after" ? chosenNodes() : [];
  const kernels = region.after.nodes.flatMap((node, number) => (node.steps ?? []).filter((step) => region.steps[step].code != null).map((step, piece) => {
    const title = `${node.name} at ${placeName(node.lines[0])}${node.steps.length > 1 ? `, piece ${piece + 1}` : ""}`;
    return [title, chosen[0] === number, () => indented(view.program.code[region.steps[step].code])];
  }));
  if (kernels.length && !kernels.some(([, isOpen]) => isOpen)) kernels[0][1] = true;
  return [note("What each kernel does at a point. The runtime supplies the loops around it."), kernels.map((own) => folded(...own))];
}

function cudaTab({ gpu }) {
  if (!gpu) return note("This program was built without CUDA. Turn on foehn's cargo feature “cuda”, which needs no GPU or toolkit, and make the report again.");
  const steps = gpu.steps.filter((step) => step?.code != null);
  const chosen = steps.findIndex((step) => view.line && [...step.stores, ...step.fused].some(({ at }) => isAt(at, view.line)));
  const kernel = ({ stores, code }, number) => {
    const title = stores.length ? `${stores.map(({ name }) => name).join(", ")} at ${placeName(stores[0].at)}` : "checks";
    return folded(title, number === Math.max(chosen, 0), () => view.program.code[code]);
  };
  return [note("Each kernel is a C++ template over its element types. The GPU recomputes more than the CPU, so it has kernels of its own."), steps.map(kernel)];
}

const SHEETS = { Passes: passesTab, Temporaries: temporariesTab, Plan: planTab, Profile: profileTab, Rust: rustTab, CUDA: cudaTab };
