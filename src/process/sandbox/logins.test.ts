import { expect, test } from "vitest";
import { withoutGradleLogins, withoutMavenLogins } from "./logins.ts";

const logins = (text) => text.match(/\w+(?=-login)/g);

test("Maven's and Gradle's settings keep a download's login only where asked, and a proxy's always", () => {
  const maven = `<settings>
    <proxies><proxy><password>proxy-login</password></proxy></proxies>
    <servers>
      <server><id>work</id><password><![CDATA[<server-login]]></password></server>
      <server><configuration><httpHeaders><property><value>header-login</value></property></httpHeaders></configuration></server>
    </servers>
    <mirrors><mirror><url>https://me:mirror-login@repo.invalid/</url></mirror></mirrors>
    <profiles><profile><properties><gpg.passphrase>signing-login</gpg.passphrase></properties></profile></profiles>
  </settings>`;
  expect(logins(withoutMavenLogins(maven, true))).toEqual(["proxy", "server", "header", "mirror"]);
  expect(logins(withoutMavenLogins(maven, false))).toEqual(["proxy"]);
  expect(withoutMavenLogins(maven, false)).toMatch(/<id>work<\/id>.*https:\/\/repo.invalid/s);

  const gradle =
    "systemProp.https.proxyPassword=proxy-login\r\nnexusPassword = server-login\r\nsigningKey=a\\\r\n b signing-login\r\njobs=2\r\n";
  expect(logins(withoutGradleLogins(gradle, true))).toEqual(["proxy", "server"]);
  expect(withoutGradleLogins(gradle, false)).toBe(
    "systemProp.https.proxyPassword=proxy-login\r\nnexusPassword =\r\nsigningKey=\r\njobs=2\r\n",
  );
});
