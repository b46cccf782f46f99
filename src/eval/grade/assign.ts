/** Gives as many wants as possible an offer of their own. The result has each want's offer, or undefined. */
export function assign<Want, Offer>(
  wants: readonly Want[],
  offers: readonly Offer[],
  fits: (want: Want, offer: Offer) => boolean,
): (Offer | undefined)[] {
  const holders = new Map<Offer, number>();
  const place = (want: number, tried: Set<Offer>): boolean =>
    offers.some((offer) => {
      if (tried.has(offer) || !fits(wants[want] as Want, offer)) return false;
      tried.add(offer);
      const holder = holders.get(offer);
      if (holder !== undefined && !place(holder, tried)) return false;
      holders.set(offer, want);
      return true;
    });
  for (const want of wants.keys()) place(want, new Set());
  return wants.map((_, want) => offers.find((offer) => holders.get(offer) === want));
}
