/** What a build knows about itself. */
export interface Stamp {
  /** The platform of a standalone binary, such as `linux-x64`. The npm package has none. */
  target?: string;
  /** Where a released binary looks for the next release. */
  releaseUrl?: string;
}

declare const BUILD_STAMP: Stamp;

export const STAMP: Stamp = BUILD_STAMP;
