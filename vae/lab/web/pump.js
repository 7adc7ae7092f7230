// Carries a moving hand's requests for any host. Few are in flight at once, and the newest wins.
//
// send(message, id) puts one on its way, and returns false if it cannot yet. onSilence() is
// called when no reply has come for `patience` milliseconds.
export function requestPump({ send, inFlight, patience, onSilence }) {
  const [waiting, prefix] = [new Map(), Math.random()]; // two pumps may hear each other's replies
  let [next, deadline, count] = [null, null, 0];

  function pump() {
    if (!next || waiting.size >= inFlight) return;
    const [[message, onReply], id] = [next(), `${prefix} ${count++}`];
    if (send(message, id) === false) return;
    next = null;
    waiting.set(id, onReply);
    expect();
  }

  function expect() {
    deadline ??= setTimeout(() => (reset(), onSilence()), patience);
  }

  function reset() {
    waiting.clear();
    deadline = void clearTimeout(deadline);
  }

  return {
    pump,
    expect,
    reset,
    // compose() gives the message and what to do with its reply. It runs at the last moment, to
    // catch the newest input.
    request(compose) {
      next = compose;
      pump();
    },
    // read() gives the frames. The next request leaves first, so that Python works meanwhile.
    heard(id = null, read = null) {
      const onReply = waiting.get(id);
      waiting.delete(id);
      deadline = void clearTimeout(deadline);
      if (waiting.size) expect();
      pump();
      onReply?.(read());
    },
  };
}
