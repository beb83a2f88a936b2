import icon from "../icon.svg";

export function Brand() {
  return (
    <div className="brand">
      <img src={icon} alt="" width="26" height="26" />
      Casework
    </div>
  );
}
