import { createRoot } from "react-dom/client";
import { finishSignIn } from "./auth/oidc";
import { isSignedIn } from "./auth/session";
import { SignIn } from "./auth/SignIn";
import { App } from "./shell/App";
import "./styles/index.css";

await finishSignIn();
createRoot(document.getElementById("root")!).render(isSignedIn() ? <App /> : <SignIn />);
