// Takes a folder or a file, dropped or chosen, and sends it to dropped.py a part at a time.
import { box, button, note, setText } from "../../web/dom.js";
import { chooseFiles } from "../../web/upload.js";

const INVITATION = "Drop a folder of pictures, or a zip, here.";
const [AT_ONCE, MOST] = [200, 200_000]; // files

// Every file below a dropped entry, as [its path, a promise of the file].
async function walk(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), new Promise((...ends) => entry.file(...ends))]];
  const [reader, found] = [entry.createReader(), []];
  const next = () => new Promise((...ends) => reader.readEntries(...ends));
  for (let part = await next(); part.length && found.length <= MOST; part = await next())
    for (const inner of part) for (const file of await walk(inner)) found.push(file);
  return found;
}

export function dropZone(live) {
  const status = note(INVITATION);

  async function send(files) {
    if (!files.length) throw new Error("There is no file in it.");
    if (files.length > MOST)
      throw new Error(`It has over ${MOST.toLocaleString("en")} files. Give its path instead.`);
    const tops = new Set(files.map(([path]) => path.split("/")[0]));
    let [name, folder] = [tops.size === 1 ? [...tops][0] : "pictures", null];
    for (let done = 0; done < files.length; done += AT_ONCE) {
      setText(status, `Copying… ${Math.round((100 * done) / files.length)}%`);
      const body = new FormData();
      for (const [path, file] of files.slice(done, done + AT_ONCE)) body.append(path, await file, "file");
      const query = new URLSearchParams(folder ? { name } : { name, new: "" });
      const reply = await fetch(`${live.host.routes}/dropped?${query}`, { method: "POST", body });
      if (!reply.ok) throw new Error(await reply.text());
      name = (folder = await reply.text()).split("/").at(-1);
    }
    live.send("dropped", files.length === 1 ? `${folder}/${files[0][0]}` : folder);
  }

  const take = (files) =>
    Promise.resolve(files)
      .then(send)
      .then(
        () => setText(status, INVITATION),
        (error) => setText(status, `That could not be copied. ${error.message}`),
      );
  const chosen = (files) => take(files.map((file) => [file.webkitRelativePath || file.name, file]));
  const zone = box(
    "drop",
    status,
    button("Choose a folder", () => chooseFiles(chosen, { webkitdirectory: true })),
    button("Choose a file", () => chooseFiles(chosen)),
  );
  zone.ondragover = (event) => event.preventDefault();
  zone.ondrop = (event) => {
    event.preventDefault();
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    take(Promise.all(entries.map(walk)).then((lists) => lists.flat()));
  };
  return zone;
}
