// The browser's half of ../navigation.py and ../persistence.py: the socket, the address, and what
// this tab keeps.
import { address } from "../../../lab/web/linker.js";
import { requestPump } from "../../../lab/web/pump.js";

// The page's one socket. Returns a function that sends a request, or returns false.
function openSocket(url) {
  let socket, asked;
  let [delay, down] = [250, false];

  function send(message, id) {
    if (socket.readyState !== WebSocket.OPEN) return false;
    asked = id;
    socket.send(JSON.stringify(message));
  }

  // After a laptop sleeps, a socket can look open and never answer or close.
  const requests = requestPump({ send, inFlight: 1, patience: 5000, onSilence: retry });

  function connect() {
    socket = new WebSocket(url);
    socket.onopen = () => {
      [delay, down] = [250, false];
      requests.pump();
    };
    socket.onmessage = (event) => requests.heard(asked, () => JSON.parse(event.data));
    socket.onclose = retry;
  }

  function retry() {
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    requests.reset();
    down = true;
    setTimeout(connect, delay);
    delay = Math.min(delay * 2, 3000);
  }

  connect();
  return (compose) => !down && (requests.request(compose), true);
}

// sessionStorage outlives a reload, and ends with the tab. It may be full, or turned off.
function store(name, value) {
  try {
    sessionStorage.setItem(`vae-${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

function stored(name) {
  try {
    return JSON.parse(sessionStorage.getItem(`vae-${name}`));
  } catch {
    return null;
  }
}

// Gestures wait here until Python has applied them, so none is lost to a reload or a restart.
const tab = (globalThis.vaeTab ??= newTab());

function newTab() {
  addEventListener("keydown", (event) => tab.live?.onKey(event));
  addEventListener("pageshow", (event) => event.persisted && location.reload()); // its state is stale
  const fresh = { gestures: stored("gestures") ?? [], stamp: 0, query: "", blobs: {} };
  fresh.sources = new Promise((resolve) => (fresh.link = resolve));
  return fresh;
}

const load = async (path) => import(address(await tab.sources, path, tab.blobs));

function keep(gesture) {
  tab.stamp = Math.max(Date.now(), tab.stamp + 1);
  tab.gestures.push({ ...gesture, stamp: tab.stamp });
  store("gestures", tab.gestures);
  tab.post("gestures", [...tab.gestures]);
  return tab.stamp;
}

// A link is followed once and then leaves the address, so neither a reload nor Back repeats it.
function followLink() {
  if (!location.search || location.search === tab.query) return false;
  const value = location.search.slice(1);
  showQuery(null);
  return keep({ name: "follow", value });
}

function showQuery(lesson) {
  const query = new URLSearchParams(
    [...new URLSearchParams(location.search)].filter(([key]) => key.startsWith("embed")),
  );
  if (lesson) query.set("lesson", lesson);
  tab.query = query.size ? `?${query}` : "";
  if (location.search !== tab.query) history.replaceState(history.state, "", location.pathname + tab.query);
}

function upload(file, megabytes) {
  if (file.size > megabytes * 1e6)
    return tab.live.notify(`${file.name} is over the limit of ${megabytes} MB.`);
  const [input, files] = [document.querySelector(".st-key-upload input"), new DataTransfer()];
  files.items.add(file);
  Object.assign(input, { files: files.files }).dispatchEvent(new Event("change", { bubbles: true }));
}

// Streamlit does not run the page again when it reconnects, so a restarted server would know
// nothing of this tab, and the first click would go unanswered.
function rerunOnReconnecting() {
  const state = "data-test-connection-state";
  const app = document.querySelector(`[${state}]`);
  const observer = new MutationObserver(
    () => app.getAttribute(state) === "CONNECTED" && tab.post("gestures", [...tab.gestures]),
  );
  if (app) observer.observe(app, { attributeFilter: [state] });
  return observer;
}

const ROLES = {
  state({ data, setStateValue, setTriggerValue }) {
    tab.post = setStateValue;
    tab.observer ??= rerunOnReconnecting();
    clearInterval(tab.asking);
    if (data.asking) {
      followLink();
      const answer = () => {
        const kept = { state: tab.state ?? stored("state"), pictures: tab.pictures ?? stored("pictures") };
        setTriggerValue("kept", { ...kept, gestures: tab.gestures });
      };
      tab.asking = setInterval(answer, 2000); // in case the connection drops once more
      return answer();
    }
    tab.stamp = Math.max(tab.stamp, data.stamp);
    tab.gestures = tab.gestures.filter(({ stamp }) => stamp > data.stamp);
    tab.state = data.state;
    if (!store("state", tab.state)) {
      store("pictures", {}); // strokes matter more
      if (!store("state", tab.state)) store("state", "lost"); // a notice is better than stale work
    }
    store("gestures", tab.gestures);
  },

  modules: ({ data }) => tab.link(data.sources),

  pictures({ data }) {
    tab.pictures = Object.fromEntries(data.pictures); // the newest first
    for (let count = data.pictures.length; count >= 0; count--)
      if (store("pictures", Object.fromEntries(data.pictures.slice(0, count)))) break;
  },

  async live({ data, parentElement }) {
    // The page's own address says where our routes are, whatever prefix a proxy adds.
    const routes = `${location.origin}${location.pathname.replace(new RegExp(`(/${data.page})?/*$`), "")}/vae`;
    tab.request ??= openSocket(`${routes.replace(/^http/, "ws")}/live`);
    const { Live } = await load("web/main.js");
    const host = { request: tab.request, keep, load, routes, upload: (file) => upload(file, data.megabytes) };
    tab.live = parentElement.live ??= new Live(parentElement, host);
    if (followLink()) return;
    showQuery(data.controls.lesson?.value);
    tab.live.receive(data);
  },
};

export default (component) => void ROLES[component.data.role](component);
