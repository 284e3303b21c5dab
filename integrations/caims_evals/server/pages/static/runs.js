import { attempt, call, on, once } from "./app.js";

on("submit", "#upload", once((form) => {
  const [file] = form.elements.file.files;
  return attempt(`Reading ${file.name}`, async () => {
    const { id } = await call("POST", `/runs?${new URLSearchParams({ name: file.name })}`, file);
    location.assign(`/runs/${id}`);
  });
}));
