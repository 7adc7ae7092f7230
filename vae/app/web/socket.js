// The page's one socket. One message is in flight at a time, and the newest input wins.

const address = new URL("../live", import.meta.url.replace(/^http/, "ws"));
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

// `compose` returns [message, onReply]. It runs at the last moment, to catch the newest input.
export function request(compose) {
  if (socket.readyState !== WebSocket.OPEN) return;
  next = compose;
  pump();
}

connect();
