// Small building blocks. Text always goes in as text, never as HTML.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const box = (className, ...children) => element("div", { className }, ...children);
export const note = (text = "") => element("p", { className: "note" }, text);
export const span = (text = "") => element("span", {}, text);
export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

export function panel(title, ...children) {
  return box("panel", box("title", ...[title].flat()), ...children);
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const save = (href, download) => element("a", { href, download }).click();

// Rows are objects, whose keys head the columns.
export function table(rows, caption) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell ?? "none")));
  const body = rows.map((row) =>
    line(
      "td",
      columns.map((name) => row[name]),
    ),
  );
  const node = element(
    "table",
    {},

    line("th", columns),
    ...body,
  );
  return box("", note(caption), element("div", { className: "scrolls", tabIndex: 0 }, node));
}

// A figure, between a heading and a note.
export function reading() {
  const parts = [note(), element("strong"), note()];
  const node = box("reading", ...parts);
  function show(texts) {
    parts.forEach((part, i) => setText(part, texts?.[i] ?? ""));
  }
  return { node, show };
}

// A button that saves a canvas or image as name(), enlarged without smoothing.
// `finish` may paint what lies over it on the screen.
export function saver(source, name, finish) {
  const node = button("PNG", () => {
    const [width, height] = [source.naturalWidth ?? source.width, source.naturalHeight ?? source.height];
    const scale = Math.ceil(448 / width);
    const copy = element("canvas", { width: width * scale, height: height * scale });
    const context = Object.assign(copy.getContext("2d"), { imageSmoothingEnabled: false });
    context.fillRect(0, 0, copy.width, copy.height);
    context.drawImage(source, 0, 0, copy.width, copy.height);
    finish?.(context, copy.width);
    const file = name()
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, "");
    save(copy.toDataURL(), `${file}.png`);
  });
  return Object.assign(node, { className: "save", title: "Save as PNG" });
}

// A canvas that shows an image packed by ../wire.py, or nothing. With a palette, its bytes are places in that.
export function screen(name, fileName, title = name) {
  const canvas = element("canvas", { className: "pixels", role: "img", ariaLabel: name });
  const context = canvas.getContext("2d");
  const [heading, saving] = [span(title), saver(canvas, fileName)];
  function paint(image, palette) {
    if (saving.disabled !== !image) saving.disabled = !image;
    if (!image) return context.clearRect(0, 0, canvas.width, canvas.height);
    const [channels, height, width] = image.shape;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const [bytes, colours] = [atob(image.bytes), palette && atob(palette.bytes)];
    const pixels = new ImageData(width, height);
    const area = width * height;
    for (let i = 0; i < area; i++) {
      for (let c = 0; c < 3; c++) {
        const byte = bytes.charCodeAt((c % channels) * area + i);
        pixels.data[4 * i + c] = colours ? colours.charCodeAt(c * palette.shape[2] + byte) : byte;
      }
      pixels.data[4 * i + 3] = 255;
    }
    context.putImageData(pixels, 0, 0);
  }
  return { paint, canvas, heading, panel: panel([heading, saving], canvas) };
}

// A grid of small images, named from `first` on.
export function thumbnails(name, count, first = 1) {
  const screens = Array.from({ length: count }, (_, i) => screen(`${name} ${first + i}`));
  return {
    node: box("thumbnails", ...screens.map(({ canvas }) => canvas)),
    paint: (images) => screens.forEach(({ paint }, i) => paint(images?.[i])),
  };
}
