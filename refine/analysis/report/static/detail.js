// One attempt. A panel takes its record and its prompt, and gives nodes, or nothing.
const folded = (title, ...body) => el("details", {}, el("summary", {}, title), body);
const pre = (text) => el("pre", {}, text);
const titled = (title, body) => body.length && [el("h3", {}, title), body];
const outcomeOf = (verdict) => [verdict.outcome, verdict.stage, verdict.cause].filter(Boolean).join(" · ");

function roundPanel(record, { verdict, reply, raw, reasoning, feedback, truncated }, n) {
  return [
    el("h3", {}, `Round ${n + 1}: ${outcomeOf(verdict)}`, record.scored_round === n && " (scored)"),
    truncated && el("p", { class: "warning" }, "Cut at the token limit."),
    verdict.reading && el("p", { class: "note" }, verdict.reading),
    verdict.lifted_pins.length && el("p", { class: "note" }, `Lifted pins: ${verdict.lifted_pins.join("; ")}`),
    verdict.notices.map((text) => el("p", { class: "note" }, text)),
    listing(verdict),
    verdict.warnings.map((text) => el("p", { class: "warning" }, `Warning: ${text}`)),
    verdict.failed_rules.length &&
      el("p", {}, `Failed ${verdict.stage === "assert" ? "assertions" : "rules"}: ${verdict.failed_rules.join(", ")}`),
    n && el("details", { open: "" }, el("summary", {}, `Changes since round ${n}`),
      diff(record.rounds[n - 1].verdict.code, verdict.code)),
    feedback && folded("Feedback given", pre(feedback)),
    reasoning && folded("Reasoning, as the server returned it", pre(reasoning)),
    folded("Raw reply", pre(raw ?? reply)),
    raw && folded("Answer, as judged", pre(reply)),
  ];
}

const toolCall = (call) =>
  folded(`${call.tool ?? "no call"} ${JSON.stringify(call.arguments)}${call.failed ? " (failed)" : ""}`, pre(call.result));

function metric([name, value]) {
  if (!Object.hasOwn(data.unmarked, name)) return el("p", {}, `${name}: ${name.includes(".") ? value : value?.toFixed(3)}`);
  return value ? [] : el("p", { class: "note" }, `The ${name.split(".")[0]} score ${data.unmarked[name]}.`);
}

const panels = [
  (record) => [record.error, ...new Set(record.notices)].map((text) => text && el("p", { class: "warning" }, text)),
  (record, prompt) => prompt && titled(record.level ? `Prompt, at level ${record.level}` : "Prompt", [pre(prompt)]),
  dialoguePanel,
  (record) => titled("Metrics", Object.entries(record.metrics).filter(([name]) => !name.includes("@")).flatMap(metric)),
  graphsPanel,
  (record) => titled("Tool calls", record.tool_calls.map(toolCall)),
  (record) => record.rounds.map((round, n) => roundPanel(record, round, n)),
  (record) => !record.rounds.length && record.code && titled("Code", [pre(record.code)]),
];

async function openAttempt(index) {
  const bytes = Uint8Array.from(atob(data.blocks[Math.floor(index / data.block)]), (c) => c.charCodeAt(0));
  const block = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  const record = block[index % data.block], [task, arm] = data.attempts[index], [name, usual, levels] = data.tasks[task];
  const prompt = levels[record.level] ?? usual;
  const about = el("p", {}, `${data.arms[arm]} · sample ${record.sample} · ${outcomeOf(record)}`);
  byId("panels").replaceChildren(el("div", {}, el("h1", {}, name), about, panels.map((panel) => panel(record, prompt))));
  byId("detail").showModal();
  byId("detail").scrollTop = 0;
}
byId("close").onclick = () => byId("detail").close();
