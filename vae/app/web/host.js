// The browser's half of ../component.py and ../keeper.py: the live socket, and what this tab keeps.

import { address } from "../../live/web/linker.js";

const PATIENCE = 5000; // milliseconds without a reply before the socket counts as dead

// The page's one socket. One message is in flight at a time, and the newest input wins.
function openSocket(url) {
  let socket, inFlight, next, deadline;
  let [delay, down] = [250, false];

  function connect() {
    socket = new WebSocket(url);
    socket.onopen = () => {
      [delay, down] = [250, false];
      pump();
    };
    socket.onmessage = (event) => {
      const answered = inFlight;
      inFlight = null;
      clearTimeout(deadline);
      pump(); // before painting, so the server works meanwhile
      answered?.(JSON.parse(event.data));
    };
    socket.onclose = retry;
  }

  // After a laptop sleeps, a socket can look open and never answer or close.
  function retry() {
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    clearTimeout(deadline);
    [inFlight, next, down] = [null, null, true];
    setTimeout(connect, delay);
    delay = Math.min(delay * 2, 3000);
  }

  function pump() {
    if (inFlight || !next || socket.readyState !== WebSocket.OPEN) return;
    const [message, onReply] = next();
    [next, inFlight, deadline] = [null, onReply, setTimeout(retry, PATIENCE)];
    socket.send(JSON.stringify(message));
  }

  connect();
  return (compose) => {
    if (down) return false;
    next = compose; // it runs at the last moment, to catch the newest input
    pump();
    return true;
  };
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
const tab = (globalThis.vaeTab ??= { gestures: stored("gestures") ?? [], stamp: 0 });

tab.main ??= new Promise((resolve) => (tab.link = resolve)).then(
  (sources) => import(address(sources, "main.js")),
);

function keep(gesture) {
  tab.stamp = Math.max(Date.now(), tab.stamp + 1);
  tab.gestures.push({ ...gesture, stamp: tab.stamp });
  store("gestures", tab.gestures);
  tab.post("gestures", [...tab.gestures]);
  return tab.stamp;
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
  work({ data, setStateValue, setTriggerValue }) {
    tab.post = setStateValue;
    tab.observer ??= rerunOnReconnecting();
    clearInterval(tab.asking);
    if (data.asking) {
      const answer = () => {
        const kept = { work: tab.work ?? stored("work"), pictures: tab.pictures ?? stored("pictures") };
        setTriggerValue("kept", { ...kept, gestures: tab.gestures });
      };
      tab.asking = setInterval(answer, 2000); // in case the connection drops once more
      return answer();
    }
    tab.stamp = Math.max(tab.stamp, data.stamp);
    tab.gestures = tab.gestures.filter(({ stamp }) => stamp > data.stamp);
    tab.work = data.work;
    if (!store("work", tab.work)) {
      store("pictures", {}); // strokes matter more
      if (!store("work", tab.work)) store("work", "lost"); // a notice is better than stale work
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
    // The page's own address says where the socket is, whatever prefix a proxy adds.
    const base =
      location.origin + location.pathname.replace(new RegExp(`(/${data.page.split("/")[0]})?/*$`), "");
    tab.request ??= openSocket(`${base.replace(/^http/, "ws")}/vae/live`);
    const { Live } = await tab.main;
    parentElement.live ??= new Live(parentElement, data, { request: tab.request, keep });
    parentElement.live.receive(data);
  },
};

export default (component) => void ROLES[component.data.role](component);
