// The observers are bundled as text.
declare module "*.cjs" {
  const text: string;
  export default text;
}

declare module "*.py" {
  const text: string;
  export default text;
}
