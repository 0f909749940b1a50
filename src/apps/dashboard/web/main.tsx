import "./tokens.css";
import "./base.css";
import "./shell.css";
import "./parts/parts.css";
import "./report.css";
import { render } from "preact";
import { LocationProvider } from "preact-iso/router";
import { App } from "./app.tsx";
import { keepTextInert } from "./inert.ts";
import { applyTheme } from "./navigation.tsx";
import { takeToken } from "./request.ts";

// Pasting the printed URL into an open tab changes only the fragment, which loads nothing.
addEventListener("hashchange", async () => (await takeToken()) && location.reload());
applyTheme();
keepTextInert();

void takeToken().then(() =>
  render(
    <LocationProvider>
      <App />
    </LocationProvider>,
    document.getElementById("app") as HTMLElement,
  ),
);
