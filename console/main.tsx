import { render } from "preact";
import { App } from "./app.js";
import "./styles/theme.css";
import "./styles/frame.css";
import "./styles/parts.css";
import "./styles/pages.css";

render(<App />, document.getElementById("console") as HTMLElement);
