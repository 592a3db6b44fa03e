import type { Role } from "../clients/client.ts";
import { UserError } from "../platform/errors.ts";
import type { Amendment, Pack } from "./pack.ts";

function amended(role: Role, amendments: Amendment[]): Role {
  // A replacement goes first, so that another pack's checklist is added to it.
  const result = { ...role };
  for (const { replaces, body, ...fields } of amendments.toSorted((a, b) => Number(b.replaces) - Number(a.replaces))) {
    const text = replaces ? body : `${result.body}\n${body}`;
    Object.assign(result, fields, { body: `${text.trimEnd()}\n` });
  }
  return result;
}

/** The packs as they are when installed together: the default ones first, and each role with its amendments. */
export function composePacks(packs: Pack[], hasTracker = false): Pack[] {
  const installedWith = [...packs.map(({ name }) => name), ...(hasTracker ? ["tracker"] : [])];
  const amend = (role: Role): Role => {
    const amending = (pack: Pack): Amendment[] => pack.amendments.filter(({ name }) => name === role.name);
    const rivals = packs.filter((pack) => amending(pack).some(({ replaces }) => replaces)).map(({ name }) => name);
    if (rivals.length > 1) {
      throw new UserError(
        `The packs ${rivals.join(" and ")} both replace ${role.name}. Drop one's with --without ${rivals[0]}/${role.name}.`,
      );
    }
    return amended(role, packs.flatMap(amending));
  };
  return packs
    .toSorted((a, b) => Number(b.default) - Number(a.default))
    .map((pack) => ({ ...pack, installedWith, roles: pack.roles.map(amend) }));
}
