// A row of 1 to CAPACITY products, through a hash table that is therefore at most half full.
//
// The first product to claim a column's slot leads that column, and the others join its list.
// Leaders sum their lists and pack the sums together. Each sum's place in the sorted row is then
// the number of smaller columns.

// #import spgemm/workspace.wgsl

// Whether this product leads its column.
fn claim(place: u32, column: u32, is_real: bool) -> bool {
    var slot = (column * 2654435761u) >> (32u - firstLeadingBit(TABLE_WORDS));
    var is_searching = is_real;
    var leads = false;
    while is_searching {
        let attempt = atomicCompareExchangeWeak(&table[slot], NONE, place);
        if attempt.exchanged {
            leads = true;
            is_searching = false;
        } else if attempt.old_value != NONE {
            is_searching = keys[attempt.old_value] != column;
            slot = (slot + 1u) % TABLE_WORDS;
            if FILL && !is_searching {
                atomicStore(&links[place], atomicExchange(&links[attempt.old_value], place));
            }
        }
    }
    return leads;
}

fn sum_of_list(first: u32) -> Scalar {
    var sum = Scalar();
    for (var place = first; place != NONE; place = atomicLoad(&links[place])) {
        sum += terms[place];
    }
    return sum;
}

fn pack_leader(at: u32, leads: bool, column: u32, sum: Scalar) -> u32 {
    if leads {
        keys[at] = column;
        terms[at] = sum;
    }
    return at + u32(leads);
}

fn count_true(flags: vec4<bool>) -> u32 {
    return dot(select(vec4(0u), vec4(1u), flags), vec4(1u));
}

fn row_by_hash_table(row: Row, local: u32) {
    let places = places_of(local);
    let products = expand(row.entries, row.products.x + places, row.products.y);
    let columns = products.columns;
    clear_workspace(local, NONE, 0u);
    keys[places.x] = columns.x;
    keys[places.y] = columns.y;
    keys[places.z] = columns.z;
    keys[places.w] = columns.w;
    if FILL {
        clear_links(places);
        put_terms(places, terms_of(products));
    }
    workgroupBarrier();

    let leads = vec4(
        claim(places.x, columns.x, products.is_real.x), claim(places.y, columns.y, products.is_real.y),
        claim(places.z, columns.z, products.is_real.z), claim(places.w, columns.w, products.is_real.w),
    );
    var at = 0u;
    if any(leads) {
        at = atomicAdd(&counter, count_true(leads));
    }
    workgroupBarrier();
    let count = atomicLoad(&counter);
    if !FILL {
        if local == 0u {
            c_row_ptr[row.index] = count;
        }
        return;
    }

    let lists = select(vec4(NONE), places, leads);
    let sums = Quad(sum_of_list(lists.x), sum_of_list(lists.y), sum_of_list(lists.z), sum_of_list(lists.w));
    workgroupBarrier();
    at = pack_leader(at, leads.x, columns.x, sums.x);
    at = pack_leader(at, leads.y, columns.y, sums.y);
    at = pack_leader(at, leads.z, columns.z, sums.z);
    at = pack_leader(at, leads.w, columns.w, sums.w);
    // Pads the columns to a multiple of eight with ones that are smaller than none.
    if local < (8u - count % 8u) % 8u {
        keys[count + local] = NONE;
    }
    workgroupBarrier();

    let first_out = c_start(row.index);
    for (var packed = local; packed < count; packed += THREADS) {
        let column = vec4(keys[packed]);
        var rank = 0u;
        for (var eight = 0u; 8u * eight < count; eight += 1u) {
            let other = 8u * eight;
            rank += count_true(vec4(keys[other], keys[other + 1u], keys[other + 2u], keys[other + 3u]) < column)
                + count_true(vec4(keys[other + 4u], keys[other + 5u], keys[other + 6u], keys[other + 7u]) < column);
        }
        put_entry(first_out + rank, column.x, terms[packed]);
    }
}
