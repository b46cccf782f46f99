const WIDTH = 24;

/** Shows progress on stderr: a bar on a terminal, and elsewhere a line at the start and at each quarter. */
export function progressBar(label: string, stream: NodeJS.WriteStream = process.stderr) {
  let [quarter, isOpen] = [-1, false];
  return {
    update(done: number, total: number): void {
      const filled = Math.floor((WIDTH * done) / total);
      const line = `${label} [${"#".repeat(filled)}${"-".repeat(WIDTH - filled)}] ${done}/${total}`;
      const reached = Math.floor((4 * done) / total);
      if (stream.isTTY) stream.write(`\r${line}`);
      else if (reached > quarter) stream.write(`${line}\n`);
      [quarter, isOpen] = [reached, stream.isTTY];
    },
    end(): void {
      if (isOpen) stream.write("\n");
      isOpen = false;
    },
  };
}
