import { Fragment } from "preact";
import { linkTo } from "../../links.ts";
import "./mail.css";

export function SeatLinks({ addresses }: { addresses: string[] }) {
  return (
    <span class="seat-links">
      {addresses.map((address, index) => (
        <Fragment key={address}>
          {index > 0 && ", "}
          <a href={linkTo.seat(address)}>{address}</a>
        </Fragment>
      ))}
    </span>
  );
}
