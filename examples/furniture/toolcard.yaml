# The tools' own cards are in shop.mjs. Cards here apply on top of them.
users:
  ana: { roles: [shopper] }
  ben: { roles: [shopper] }
  dee: { roles: [design] }

tools:
  "*":
    limits: [{ calls: 120, per: 1m }]
