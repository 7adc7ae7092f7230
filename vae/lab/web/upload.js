// Two ways to a photo: a file, and the camera. The host sends it to Python.
import { box, button, element } from "./dom.js";

export function chooseFiles(take, options = {}) {
  const input = element("input", { type: "file", ...options, onchange: () => take([...input.files]) });
  input.click();
}

export function upload({ label }, name, live) {
  const video = element("video", { autoplay: true, playsInline: true, muted: true });
  const buttons = box(
    "row",
    button("Take photo", take),
    button("Cancel", () => dialog.close()),
  );
  const dialog = element("dialog", { ariaLabel: "Camera" }, video, buttons);
  dialog.onclose = () => video.srcObject.getTracks().forEach((track) => track.stop());

  async function open() {
    try {
      video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
      dialog.showModal();
    } catch {
      live.notify(
        "The camera cannot be opened. Browsers allow it only on localhost or over HTTPS, if you agree.",
      );
    }
  }

  function take() {
    const frame = element("canvas", { width: video.videoWidth, height: video.videoHeight });
    frame.getContext("2d").drawImage(video, 0, 0);
    frame.toBlob((blob) => blob && live.host.upload(new File([blob], "The photo")), "image/jpeg", 0.95);
    dialog.close();
  }

  const choose = button(label, () => chooseFiles(([file]) => live.host.upload(file)));
  return [box("contents", choose, button("Camera", open), dialog)];
}
