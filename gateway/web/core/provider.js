// Signing in through the company's provider. The secret stays in a cookie that no script reads; the
// page holds only the key that shows a request to be its own.
import { t, term } from "../locales/provider.js";
import { api, ApiError, isUnauthorized } from "./api.js";
import { session } from "./session.js";

const PLACE = "askq.placeBeforeSignIn";
const TROUBLES = ["stale", "denied", "unknown", "refused", "provider", "busy", "ended"];

/** @param {string} key */
export const isFromProvider = (key) => key.startsWith("page.");

/** Anyone can write the address, so only askq's own words are shown. @param {string} name */
export const trouble = (name) =>
  new ApiError({
    kind: "not_signed_in",
    message: term("trouble", TROUBLES.includes(name) ? name : "refused"),
  });

/** Why the gateway has just turned a sign-in away, if it has. */
export function takeTrouble() {
  const name = new URLSearchParams(location.hash.slice(1)).get("trouble");
  if (name) history.replaceState(null, "", takePlace());
  return name ? trouble(name) : undefined;
}

export const rememberPlace = () => sessionStorage.setItem(PLACE, location.hash);

/** The address at which the person was when they left for the provider. */
export function takePlace() {
  const hash = sessionStorage.getItem(PLACE) ?? "";
  sessionStorage.removeItem(PLACE);
  return location.pathname + hash;
}

/** @returns {Promise<string | null>} */
export const loginUrl = async () => (await api.get("/auth")).login_url;

/** It fails while askq has not ended the sign-in, rather than only seem to have ended it. */
export async function signOut() {
  const key = session.key();
  try {
    // Naming the key leaves out "view as", which askq might refuse.
    if (isFromProvider(key)) await api.post("/auth/logout", {}, { key });
  } catch (error) {
    if (!isUnauthorized(error)) throw new ApiError({ kind: "no_reply", message: t("out.failed") });
  }
  session.signOut();
}
