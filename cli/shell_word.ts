export function shellWord(word: string): string {
  // A shell expands braces that hold a comma or a range.
  return /^[\w@%+=:,./{}-]+$/.test(word) && !/\{.*(,|\.\.)/.test(word)
    ? word
    : `'${word.replaceAll("'", "'\\''")}'`;
}
