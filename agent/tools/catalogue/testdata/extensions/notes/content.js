document.body.append("Notes was here");
