// Joins the web modules to Streamlit and the live socket. ../component.py is the other half.

// The page's one socket. One message is in flight at a time, and the newest input wins.
function openSocket(address) {
  let socket, inFlight, next;
  let delay = 250;

  function connect() {
    socket = new WebSocket(address);
    socket.onopen = () => {
      delay = 250;
      pump();
    };
    socket.onmessage = (event) => {
      const answered = inFlight;
      inFlight = null;
      pump(); // before painting, so the server works meanwhile
      answered?.(JSON.parse(event.data));
    };
    socket.onclose = () => {
      inFlight = null;
      setTimeout(connect, delay);
      delay = Math.min(delay * 2, 3000);
    };
  }

  function pump() {
    if (inFlight || !next || socket.readyState !== WebSocket.OPEN) return;
    const [message, onReply] = next();
    next = null;
    inFlight = onReply;
    socket.send(JSON.stringify(message));
  }

  connect();
  return (compose) => {
    if (socket.readyState !== WebSocket.OPEN) return;
    next = compose;
    pump();
  };
}

export default async function ({ data, parentElement, setStateValue }) {
  // The page's own address says where the modules are, whatever prefix a proxy adds.
  const base = location.origin + location.pathname.replace(new RegExp(`(/${data.page})?/*$`), "");
  const { Live } = await import(`${base}/vae/web/main.js`);
  globalThis.vaeRequest ??= openSocket(`${base.replace(/^http/, "ws")}/vae/live`);
  const keep = (gesture) => setStateValue("gesture", gesture);
  parentElement.live ??= new Live(parentElement, data, { request: globalThis.vaeRequest, keep });
  parentElement.live.receive(data);
}
