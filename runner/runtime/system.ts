/** The operating system, such as `linux`, `darwin` or `windows`. */
export const OS: string = process.platform === "win32" ? "windows" : process.platform;
