export const listOf = <Value>(value: Value | Value[] | undefined): Value[] =>
  value === undefined ? [] : Array.isArray(value) ? value : [value];

/** Members by key, in order of first appearance. Those without a key are left out. */
export function groupBy<Member>(
  members: readonly Member[],
  keyOf: (member: Member) => string | undefined,
): Map<string, Member[]> {
  const groups = new Map<string, Member[]>();
  for (const member of members) {
    const key = keyOf(member);
    if (key === undefined) continue;
    const group = groups.get(key);
    if (group) group.push(member);
    else groups.set(key, [member]);
  }
  return groups;
}

/** Every two of a list, the earlier one first. */
export function everyTwo<Member>(members: readonly Member[]): [Member, Member][] {
  return members.flatMap((a, index) => members.slice(index + 1).map((b): [Member, Member] => [a, b]));
}
