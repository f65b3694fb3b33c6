// A download that arrives in pieces over the visitor's own connection. Each starts with a line of JSON.
export default function ({ data, setStateValue }) {
  const end = data.indexOf(10);
  const { id, name, piece, pieces } = JSON.parse(new TextDecoder().decode(data.subarray(0, end)));
  const parcels = (window.fusionLabParcels ??= new Map());
  if (!parcels.has(id)) parcels.set(id, { parts: [], count: 0 });
  const parcel = parcels.get(id);
  if (piece === parcel.count) {
    parcel.parts.push(new Blob([data.subarray(end + 1)]));
    if (++parcel.count === pieces) {
      const href = URL.createObjectURL(new Blob(parcel.parts.splice(0), { type: "application/octet-stream" }));
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    }
  }
  setStateValue("received", parcel.count);
}
