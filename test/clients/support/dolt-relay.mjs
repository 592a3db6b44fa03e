// Usage: node dolt-relay.mjs MYSQL_SOCKET. Prints the loopback port on which MySQL then passes for a Dolt server.
// Dolt's version-control calls do nothing, and its system tables are the empty ones in dolt-tables.sql.
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

/** Each replacement keeps its length, which the packet's header has already announced. */
async function* withoutDolt(packets) {
  for await (const packet of packets) {
    const query = packet
      .toString("latin1")
      .replace(/CALL DOLT_\w+\(/g, (call) => "DO CONCAT(".padStart(call.length))
      .replace(/DOLT_HASHOF\(/gi, (call) => "MD5(".padStart(call.length))
      .replace(/\bdolt_(ignore|status|log|remotes)\b/g, "dolt.$1");
    yield Buffer.from(query, "latin1");
  }
}

const relay = createServer({ noDelay: true }, (bd) => {
  const mysql = connect(process.argv[2]);
  pipeline(bd, withoutDolt, mysql, () => bd.destroy());
  mysql.pipe(bd);
});
relay.listen(0, "127.0.0.1", () => console.log(relay.address().port));
