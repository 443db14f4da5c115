// An OpenID provider on loopback: the `oidc-provider` package, with fictional accounts and one page of its own.

import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";

/** It has characters that must be encoded on the way. */
export const CLIENT_SECRET = "a secret: 100% +fictional/";

const KEYS = {
  RS256: () => generateKeyPairSync("rsa", { modulusLength: 2048 }),
  PS256: () => generateKeyPairSync("rsa", { modulusLength: 2048 }),
  ES256: () => generateKeyPairSync("ec", { namedCurve: "P-256" }),
  EdDSA: () => generateKeyPairSync("ed25519"),
};

export interface Habits {
  algorithm?: keyof typeof KEYS;
  authentication?: "client_secret_basic" | "client_secret_post";
  emailInToken?: boolean;
}

export class Company {
  readonly accounts: Record<string, { email: string; email_verified?: boolean }> = {};
  private provider?: Provider;
  private readonly server = createServer((request, response) => this.answer(request, response));

  static async start(): Promise<Company> {
    const company = new Company();
    await once(company.server.listen(0, "127.0.0.1"), "listening");
    return company;
  }

  /** Another site than 127.0.0.1 to a browser, so that cookies cross between them as they would for real. */
  get issuer() {
    return `http://localhost:${(this.server.address() as AddressInfo).port}`;
  }

  /** Each call brings a new signing key. */
  register(
    url: string,
    { algorithm = "RS256", authentication = "client_secret_basic", emailInToken }: Habits = {},
  ) {
    this.provider = new Provider(this.issuer, {
      clients: [
        {
          client_id: "countersign",
          client_secret: CLIENT_SECRET,
          redirect_uris: [`${url}/sign-in/sso/callback`],
          id_token_signed_response_alg: algorithm,
          token_endpoint_auth_method: authentication,
        },
      ],
      clientAuthMethods: [authentication],
      jwks: { keys: [KEYS[algorithm]().privateKey.export({ format: "jwk" })] },
      claims: { email: ["email", "email_verified"] },
      conformIdTokenClaims: !emailInToken,
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false }, userinfo: { enabled: true } },
      ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 60, Session: 60 },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...this.accounts[sub] }) }),
    });
  }

  private async answer(request: IncomingMessage, response: ServerResponse) {
    const [provider, url] = [this.provider, new URL(request.url ?? "/", this.issuer)];
    if (!provider) return response.writeHead(503).end();
    if (!url.pathname.startsWith("/interaction/")) return provider.callback()(request, response);
    const accountId = url.searchParams.get("account");
    if (accountId === null) {
      const buttons = Object.keys(this.accounts).map(
        (id) => `<button name="account" value="${id}">${id}</button>`,
      );
      const page = `<link rel="icon" href="data:,"><form>${buttons.join("")}<button name="account">Cancel</button></form>`;
      return response.writeHead(200, { "content-type": "text/html" }).end(page);
    }
    if (!accountId) return provider.interactionFinished(request, response, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: "countersign" });
    grant.addOIDCScope("openid email");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }

  stop() {
    this.server.close().closeAllConnections();
  }
}
