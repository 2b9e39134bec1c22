/** Offers a download. Only as `.bin` or `.txt`, so that recorded markup or a program is never one click from running. */
export function save(name: `${string}.${"bin" | "txt"}`, content: string | Uint8Array): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content.slice()], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
