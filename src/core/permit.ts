declare const admitted: unique symbol;

/** Proof that a call was admitted and is on the record. Only the store makes one, and no tool is reached without one. */
export interface Permit {
  readonly [admitted]: true;
  readonly call: string;
  /** Who said yes, if the call needed that. */
  readonly approver?: string;
}
