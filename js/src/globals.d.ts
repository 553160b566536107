/** The bundle's own CSS, put in by build.mjs. */
declare const STYLES: string;

declare module "*.css";
