// Loads the web modules from their text, so that no host needs a route for them or a build step.
// ../sources.py puts this into each host's script.

const RELATIVE_IMPORT = /(\b(?:from|import)\s*\(?\s*)"(\.\.?\/[^"]+)"/g;

// Each module becomes a blob, whose imports name other blobs.
export function address(sources, path, made = {}) {
  const link = (_, keyword, target) => {
    const other = new URL(target, `file:///${path}`).pathname.slice(1);
    return `${keyword}"${address(sources, other, made)}"`;
  };
  made[path] ??= URL.createObjectURL(
    new Blob([sources[path].replace(RELATIVE_IMPORT, link)], { type: "text/javascript" }),
  );
  return made[path];
}
