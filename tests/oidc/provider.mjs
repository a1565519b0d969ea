// A real OpenID provider on loopback, whose people and keys a test sets through POST /control.
// Usage: node provider.mjs PORT REDIRECT_URL
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json, text } from "node:stream/consumers";

const installed = createRequire(`${process.env.ASKQ_TOOLS}/oidc/`).resolve("oidc-provider");
const { default: Provider } = await import(installed);
const [port, redirectUrl] = process.argv.slice(2);

const PAGE = `<!doctype html><title>Provider</title><form method="post">
  <label>Login <input name="login"></label><button>Continue</button></form>`;
const KEY_TYPES = { RS256: ["rsa", { modulusLength: 2048 }], ES256: ["ec", { namedCurve: "P-256" }] };
const people = {};

function newProvider(alg) {
  const key = generateKeyPairSync(...KEY_TYPES[alg]).privateKey.export({ format: "jwk" });
  return new Provider(`http://localhost:${port}`, {
    clients: [
      {
        client_id: "askq",
        client_secret: "a secret: with+signs",
        redirect_uris: [redirectUrl],
        id_token_signed_response_alg: alg,
      },
    ],
    jwks: { keys: [{ ...key, kid: randomUUID() }] },
    pkce: { required: () => true },
    cookies: { keys: ["only for tests"] },
    claims: { email: ["email", "email_verified"], profile: ["groups", "org"] },
    features: { devInteractions: { enabled: false } },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ ...people[sub], sub }) }),
  });
}

let provider = newProvider("RS256");
let serve = provider.callback();

// The provider's own pages for development load fonts from the internet.
async function interact(request, response) {
  const { prompt, params, session } = await provider.interactionDetails(request, response);
  if (prompt.name === "consent") {
    const grant = new provider.Grant({ accountId: session.accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    const consent = { grantId: await grant.save() };
    return provider.interactionFinished(request, response, { consent });
  }
  if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(PAGE);
  const accountId = new URLSearchParams(await text(request)).get("login");
  const result = accountId in people ? { login: { accountId } } : { error: "access_denied" };
  return provider.interactionFinished(request, response, result);
}

async function control(request, response) {
  const order = await json(request);
  Object.assign(people, order.people);
  if (order.rotate) {
    provider = newProvider(order.rotate);
    serve = provider.callback();
  }
  response.end();
}

createServer((request, response) => {
  if (request.url === "/control") return control(request, response);
  return (request.url.startsWith("/interaction/") ? interact : serve)(request, response);
}).listen(Number(port), "127.0.0.1");
