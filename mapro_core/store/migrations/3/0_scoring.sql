-- The scoring rule changed with this format. A run keeps its scores, and its report says if it went on from here.
UPDATE setups SET setup = json_set(setup, '$.earlier_steps', (SELECT count(*) FROM steps WHERE run = setups.run))
WHERE CASE WHEN json_valid(setup) THEN NOT coalesce(json_extract(setup, '$.recorded'), 0) END;
