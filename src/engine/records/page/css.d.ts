// The style sheet is bundled as text.
declare module "*.css" {
  const text: string;
  export default text;
}
