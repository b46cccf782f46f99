const [WIDTH, ROW, LABELS, TOP] = [640, 30, 170, 44];

/** A bar chart as SVG, on its own background so that it reads in light and dark pages alike. */
export function barChart(title, unit, readings) {
  const bars = Object.entries(readings).sort(([, one], [, other]) => one - other);
  const scale = (WIDTH - LABELS - 80) / bars.at(-1)[1];
  const rows = bars.map(([name, value], index) => {
    const [y, width] = [TOP + index * ROW, Math.round(value * scale)];
    return `<text x="${LABELS - 10}" y="${y + 15}" text-anchor="end">${name}</text><rect x="${LABELS}" y="${y}" width="${width}" height="20" rx="3" fill="${name.startsWith("Toolcard") ? "#2f5fd0" : "#a9b0bc"}"/><text x="${LABELS + width + 8}" y="${y + 15}">${Math.round(value)} ${unit}</text>`;
  });
  const height = TOP + bars.length * ROW + 8;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" font-family="sans-serif" font-size="13" fill="#1c2230">
<title>${title}</title><rect width="100%" height="100%" rx="6" fill="#fff"/><text x="16" y="26" font-weight="bold">${title}</text>
${rows.join("\n")}
</svg>
`;
}
