// The browser's half of ../widget.py: it loads the web modules, and carries their messages.

import { address } from "../../../lab/web/linker.js";
import { requestPump } from "../../../lab/web/pump.js";

const AWAY =
  "The kernel is not answering. Wait for the running cell or, after a restart, run this one again.";

// The transport that main.js describes.
function connect(model, tell) {
  let stamp = 0;

  function send(message, id) {
    try {
      model.send({ ...structuredClone(message), id });
    } catch {
      // Jupyter throws once the kernel is gone. No reply comes, so the pump says so.
    }
  }

  // Several are in flight, since a round trip through Jupyter takes far longer than Python's part.
  const requests = requestPump({
    send,
    inFlight: 4,
    patience: 4000,
    onSilence: () => (tell(AWAY), requests.pump()),
  });
  model.on("change:data", () => (tell(""), requests.heard()));
  model.on("msg:custom", ({ id, frames }) => (tell(""), requests.heard(id, () => frames)));

  return {
    request: (compose) => (requests.request(compose), true),
    keep(gesture) {
      stamp = Math.max(Date.now(), stamp + 1, model.get("data").stamp + 1);
      send({ gesture: { ...gesture, stamp } }, null);
      requests.expect();
      return stamp;
    },
  };
}

async function render({ model, el }) {
  const [modules, blobs] = [model.get("modules"), {}];
  const load = (path) => import(address(modules, path, blobs));
  const [{ Live }, { box, button, element, note, setText }] = await Promise.all(
    ["web/main.js", "web/dom.js"].map(load),
  );
  const [status, stage] = [element("p", { className: "said warning", role: "status" }), box("")];
  const transport = connect(model, (text) => setText(status, text));
  const live = new Live(stage, { ...transport, load });
  const { pages, about } = model.get("data");
  const open = (page) => (live.commit(), transport.keep({ page, name: "open" }));
  const tabs = pages.map((page) => button(page[0].toUpperCase() + page.slice(1), () => open(page)));

  function update() {
    const data = model.get("data");
    if (!host.isConnected) return; // a page stops its timers if it finds itself outside the document
    tabs.forEach((tab, i) => (tab.ariaPressed = pages[i] === data.page));
    live.receive(data);
  }

  // The shadow keeps the notebook's styles and ours apart. The flag keeps its shortcuts off our keys.
  const host = el.appendChild(element("div", { className: "vae-lab" }));
  const root = host.attachShadow({ mode: "open" });
  host.dataset.lmSuppressShortcuts = true;
  host.onkeydown = (event) => live.onKey(event);
  root.append(
    element("style", {}, modules.style),
    box("lab", box("row top", box("row", ...tabs), note(about)), status, stage),
  );
  model.on("change:data", update);
  const attached = new ResizeObserver(() => live.data || requestAnimationFrame(update));
  attached.observe(host);
  update();
  return () => attached.disconnect();
}

export default { render };
