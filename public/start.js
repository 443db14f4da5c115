// Leptos starts islands from an inline script, which the content security policy forbids. This does its job.
import load, * as app from "./app.js";

await load();
app.start();
for (const island of document.querySelectorAll("leptos-island")) {
  app[island.dataset.component](island);
}
