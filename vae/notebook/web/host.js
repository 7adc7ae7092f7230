// The browser's half of ../widget.py: it loads the web modules, and carries their messages.

import { address } from "../../live/web/linker.js";

const IN_FLIGHT = 4; // a round trip through Jupyter takes far longer than Python's part of it
const PATIENCE = 4000; // milliseconds without a reply before the kernel counts as away
const AWAY =
  "The kernel is not answering. Wait for the running cell or, after a restart, run this one again.";

// The transport that main.js describes. Replies come in order, and the newest input wins.
function connect(model, tell) {
  const view = Math.random(); // one widget may be shown twice, and both views hear every reply
  const waiting = new Map();
  let [count, stamp] = [0, 0];
  let next, deadline, away;

  function send(message) {
    deadline ??= setTimeout(() => {
      [away, deadline] = [true, null];
      waiting.clear();
      tell(AWAY);
      pump();
    }, PATIENCE);
    try {
      model.send(message);
    } catch {
      // Jupyter throws once the kernel is gone. No reply comes, so the deadline says so.
    }
  }

  function heard() {
    clearTimeout(deadline);
    if (away) tell("");
    [away, deadline] = [false, null];
  }

  function pump() {
    if (!next || waiting.size >= IN_FLIGHT) return;
    const [[message, onReply], id] = [next(), `${view} ${count++}`];
    next = null;
    waiting.set(id, onReply);
    send({ ...structuredClone(message), id });
  }

  model.on("change:data", heard);
  model.on("msg:custom", ({ id, frames, problem }) => {
    const answered = waiting.get(id);
    waiting.delete(id);
    heard();
    pump(); // before painting, so the kernel works meanwhile
    if (problem) tell(problem);
    answered?.(frames);
  });

  return {
    request(compose) {
      next = compose;
      pump();
      return true;
    },
    keep(gesture) {
      stamp = Math.max(Date.now(), stamp + 1, model.get("data").stamp + 1);
      send({ gesture: { ...gesture, stamp } });
      return stamp;
    },
  };
}

async function render({ model, el }) {
  const [sources, made] = [model.get("sources"), {}];
  const load = (path) => import(address(sources, path, made));
  const [{ Live }, { box, button, element, note }] = await Promise.all([load("main.js"), load("dom.js")]);
  const [tabs, about, stage, tools] = [box("row tabs"), note(), box("page"), box("row tools")];
  const status = element("p", { className: "problem-note", role: "status" });
  const transport = connect(model, (text) => (status.textContent = text));
  let live, built;

  function tool({ name, enabled, choices, chosen }) {
    const use = (value) => live.finish({ type: "tool", name, value });
    if (!choices.length)
      return Object.assign(
        button(name, () => use()),
        { disabled: !enabled },
      );
    const menu = element("select", { ariaLabel: name, onchange: () => use(menu.value) });
    menu.append(...choices.map((choice) => new Option(choice, choice, false, choice === chosen)));
    return element("label", { className: "row" }, name, menu);
  }

  function tab(page) {
    return button(page[0].toUpperCase() + page.slice(1), () => live.finish({ type: "page", page }));
  }

  function update() {
    const data = model.get("data");
    if (!host.isConnected) return; // a page stops its timers if it finds itself outside the document
    if (!tabs.children.length) tabs.append(...data.pages.map(tab));
    data.pages.forEach((page, i) => (tabs.children[i].ariaPressed = page === data.page));
    about.textContent = data.about;
    if (live?.name !== data.page) {
      stage.replaceChildren();
      live = new Live(stage, data, transport);
    }
    live.receive(data);
    const layout = JSON.stringify(data.tools);
    if (layout === built) return;
    const focused = [...tools.querySelectorAll("button, select")].indexOf(root.activeElement);
    built = layout;
    tools.replaceChildren(...data.tools.map(tool));
    tools.querySelectorAll("button, select")[focused]?.focus();
  }

  // The shadow keeps the notebook's styles and ours apart. The flag keeps its shortcuts off our keys.
  const host = el.appendChild(element("div", { className: "vae-lab" }));
  const root = host.attachShadow({ mode: "open" });
  host.dataset.lmSuppressShortcuts = true;
  root.append(
    element("style", {}, sources.style),
    box("lab", box("row top", tabs, about), status, stage, tools),
  );
  model.on("change:data", update);
  const attached = new ResizeObserver(() => live || requestAnimationFrame(update));
  attached.observe(host);
  update();
  return () => attached.disconnect();
}

export default { render };
