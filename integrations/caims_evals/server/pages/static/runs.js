import { attempt, call, on } from "./app.js";

on("submit", "#upload", (form) => {
  const [file] = form.elements.file.files;
  attempt(`Reading ${file.name}`, async () => {
    const { id } = await call("POST", `/runs?${new URLSearchParams({ name: file.name })}`, file);
    location.assign(`/runs/${id}`);
  });
});
